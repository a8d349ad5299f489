extends: direct
steps: 3e6
