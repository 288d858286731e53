#!/bin/sh
# Stands in for a long training run: says what it was given, and keeps it for a while.
echo "job $ALLOT_JOB got option $ALLOT_OPTION on $ALLOT_NODE: CUDA_VISIBLE_DEVICES='$CUDA_VISIBLE_DEVICES'"
exec sleep 60
