apiVersion: v2
name: cluster-autoscaler
version: 0.0.0
description: Reads the values that kwarm gives the autoscaler's chart. tests/charts checks that both render the same flags.
