% GPEMU  Gaussian-process (kriging) emulators of expensive simulators.
%
%   gpemu.design       - Lay out the runs of a simulator.
%   gpemu.fit          - Fit an emulator to runs.
%   gpemu.loadModel    - Load an emulator that any language saved.
%   gpemu.Model        - An emulator: predict, check, analyse, extend, plot and save.
%   gpemu.Validation   - The result of leaveOneOut, crossValidate and validate.
%   gpemu.Sensitivity  - The result of sensitivity.
%   gpemu.Effects      - The result of effects.
%   gpemu.Propagation  - The result of propagate.
%   gpemu.Calibration  - The result of calibrate.
%   gpemu.Search       - Where a search for an optimum stands.
%   gpemu.options      - List the name-value options.
%   gpemu.version      - The library's version.
%   gpemu.build        - Compile the package.
