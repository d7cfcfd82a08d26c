# The default model: a plume in the atmospheric surface layer.
problem: surface_layer
seed: 0
width: 32
depth: 3
train_points: 400000
test_points: 40000
epochs: 120
batch_size: 512
learning_rate: 0.008
schedule: cosine
slope_weight: 1.0
solve_last_layer: true
