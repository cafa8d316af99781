"""The exhaust temperature of a jet turbine, from ten CFD runs.

They are Example 11.4 of Montgomery's Design and Analysis of Experiments, 8th edition.
"""

import gpemu
import numpy as np

runs = np.array(
    [
        (0.0560573769818389, 0.0618, 338.07),
        (0.0947, 0.0126487944665913, 1613.04),
        (0.0765974898313444, 0.0618, 335.91),
        (0.0947, 0.0608005210868486, 327.82),
        (0.0898402482375096, 0.0367246615426894, 449.23),
        (0.0717377150616494, 0.0377241897055609, 440.58),
        (0.0644873310121405, 0.0148210408248663, 1173.82),
        (0.0499, 0.0, 1140.36),
        (0.0499, 0.0347687447931648, 453.83),
        (0.0790747191607881, 0.0, 1261.39),
    ],
    dtype=[("x_axis", float), ("r_axis", float), ("temperature", float)],
)

# The textbook model, which JMP also fits. With no options, gpemu chooses the model itself.
model = gpemu.fit(runs, "temperature", method="ml", kernel="gaussian", noise="none")
print(model)
print("theta: {:.2f}, {:.2f}".format(*model.describe().theta), end="\n\n")
print(model.leave_one_out(), model.sensitivity(), sep="\n\n", end="\n\n")

point = {"x_axis": 0.07, "r_axis": 0.02}
mean, sd = model.predict(point)
print(f"At {point} the temperature is {mean:.1f}, with sd {sd:.1f}.")
