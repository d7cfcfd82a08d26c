# The first paper's method as published. It gives no batch size; that one is ours.
problem: square_km_published
seed: 0
width: 30
depth: 4
train_points: 80000
test_points: 20000
epochs: 1500
batch_size: 250
learning_rate: 0.001
schedule: constant
slope_weight: 1.0
solve_last_layer: false
