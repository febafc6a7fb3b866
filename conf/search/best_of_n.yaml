defaults: [all, _self_]
methods: {beam: null, dvts: null}
