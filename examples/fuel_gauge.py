"""A sensor model: a fuel gauge with a bias for each flight, and noise for each reading.

python examples/fuel_gauge.py
"""

import lowgate


@lowgate.sensor_model
def fuel_gauge(reading, truth, noise, bias, sigma):
    return {"fuel": truth.fuel + bias + sigma * noise()}


CHANGES = {
    "models.fuel_gauge": {"bias": 0, "sigma": 5},  # kg
    "dispersions": [{"key": "models.fuel_gauge.bias", "range": [-80, 80]}],
}

if __name__ == "__main__":
    print(lowgate.evaluate("apollo", overrides=CHANGES).outcomes)
