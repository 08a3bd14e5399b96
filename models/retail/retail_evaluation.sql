{{ atrisk.evaluate(ref("retail"), ref("retail_predictions")) }}
