# The manual's site, which Zensical builds: make docs
site_name: knnlab
site_description: Reproducible k-nearest-neighbour experiments
docs_dir: build/manual
use_directory_urls: false
extra_css: [docs/site.css]

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

validation:
  invalid_links: true
  invalid_link_anchors: true

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [workflow]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 2
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: README.md
  - 简体中文: README.zh.md
  - Contents: docs/index.md
  - Learn:
      - Tutorial: docs/tutorial.md
      - Coming from MATLAB: docs/matlab.md
      - Glossary: docs/glossary.md
  - Guides:
      - Use your own data: docs/guides/your-data.md
      - Keep related rows together: docs/guides/groups.md
      - Test on the future: docs/guides/time.md
      - Predict a number: docs/guides/regression.md
      - Give each row several labels: docs/guides/several-labels.md
      - Classify text: docs/guides/text.md
      - Classify images: docs/guides/images.md
      - Use a pretrained encoder: docs/guides/encoders.md
      - Classify time series: docs/guides/time-series.md
      - Find a rare class: docs/guides/rare-events.md
      - Choose a distance: docs/guides/distances.md
      - Learn the distance: docs/guides/learnt-distances.md
      - Test whether a setting matters: docs/guides/ablation.md
      - Classify new rows: docs/guides/new-rows.md
      - Let the model say "I don't know": docs/guides/uncertainty.md
      - Archive and repeat a study: docs/guides/archives.md
      - Work in Python: docs/guides/python.md
      - Add your own Snakemake rules: docs/guides/snakemake.md
  - Reference:
      - Commands: docs/commands.md
      - Configuration: docs/configuration.md
      - Data: docs/data.md
      - Text and images: docs/text-and-pictures.md
      - Pretrained encoders: docs/encoders.md
      - Method: docs/method.md
      - Distances and time series: docs/distances.md
      - Rows in order: docs/time.md
      - Regression and several labels: docs/targets.md
      - Learnt distances: docs/learning.md
      - Rare events: docs/rare-events.md
      - Novelty, rejection and coverage: docs/uncertainty.md
      - Ablation: docs/ablation.md
      - Results: docs/results.md
      - Python: docs/python.md
      - API: docs/api.md
      - Snakemake: docs/snakemake.md
      - Cluster: docs/cluster.md
  - Measurements:
      - Performance: docs/performance.md
      - Coverage: docs/coverage.md
  - Development:
      - Contributing: CONTRIBUTING.md
      - Architecture: docs/architecture.md
      - Changelog: CHANGELOG.md
