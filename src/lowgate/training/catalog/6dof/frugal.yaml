# Near the least fuel.
extends: default
steps: 300e6
network: {hidden: [96, 96]}
