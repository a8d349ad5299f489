"""Unity ML-Agents: its trainer files in, its ONNX layout out."""
