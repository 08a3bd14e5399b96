{{ atrisk.evaluate(ref("simulation"), ref("simulation_predictions")) }}
