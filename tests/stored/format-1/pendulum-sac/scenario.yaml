id: Pendulum-v1
options: {}
