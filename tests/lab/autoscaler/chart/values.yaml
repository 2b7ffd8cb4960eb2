extraArgs: { logtostderr: true, stderrthreshold: info, v: 4 }
