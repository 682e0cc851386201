"""The kinds of label: how neighbours are combined, scored and stratified for each."""
