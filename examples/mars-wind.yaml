# The Mars lander in air. It needs the force model of mars_drag.py.
extends: mars-lander.yaml
models:
  mars_drag: {drag_area: 10, wind_x: 0, wind_z: 0}  # m², with the drag coefficient; m/s
dispersions:
  - {key: models.mars_drag.drag_area, spread: 0.2}
  - {key: models.mars_drag.wind_x, range: [-25, 25]}
  - {key: models.mars_drag.wind_z, range: [-25, 25]}
