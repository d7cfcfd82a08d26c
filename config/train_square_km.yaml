# Our network for the first paper's square kilometre.
problem: square_km
seed: 0
width: 128
depth: 2
train_points: 30000
test_points: 10000
epochs: 200
batch_size: 256
learning_rate: 0.004
schedule: cosine
slope_weight: 0.003
solve_last_layer: true
