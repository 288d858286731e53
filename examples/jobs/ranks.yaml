# Four ranks that start together, with the variables that torch.distributed reads.
name: ranks
command: echo "rank $RANK of $WORLD_SIZE takes device $LOCAL_RANK of $CUDA_VISIBLE_DEVICES, and calls $MASTER_ADDR:$MASTER_PORT"
ranks: 4
devices: 1 gpu
time: 1h
