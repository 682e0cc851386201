# Run from this folder: conda env create -f environment.yml
name: knnlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  # Snakemake is not on conda-forge, so pip installs it with the other pinned packages.
  - pip:
      - -r requirements.txt
      - .
