classdef Calibration < gpemu.internal.Report
    %CALIBRATION The inputs that explain some measurements, from calibrate. Among its fields are:
    %     draws            a row for each draw, and a column for each of the inferred_names
    %     input_sample     the same with the settings, for propagate and suggest
    %     posterior_mean   a row for each inferred input, as have posterior_lower and posterior_upper
    %     prediction       the real system at 'Points', with prediction_lower and prediction_upper
    %     not_ruled_out    the share of the prior that history matching leaves
    %   plot(C) draws the pairs of the draws, and plot(C, 'fit') the fit to the measurements.

    % Octave finds no help in a class without a block.
    methods
    end
end
