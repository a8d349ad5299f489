"""Navigation: a Kalman filter between the sensors and any pilot. It is flight software."""
