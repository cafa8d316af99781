classdef Validation < gpemu.internal.Report
    %VALIDATION How well a model predicts runs that it has not seen.
    %   It comes from leaveOneOut, crossValidate or validate. Its fields have a column for each output:
    %     observed, mean, sd, standardized_error   a row for each run
    %     rmse, q2, coverage                       the scores
    %     worst_runs                               the rows that were predicted worst
    %     outlier_rows                             any that the fit set aside, which the scores lack
    %   crossValidate adds the fold of each run, and says what was kept_together.
    %   It prints as a summary, and toStruct(V) gives a plain struct.
    %
    %   plot(V) draws the runs and their errors against the predictions, with the worst rows named.
    %   plot(V, 'curves') draws whole runs beside their predictions, as plot(V) does for a curve.
    %   AX = plot(V, 'Output', NAME) picks an output by name or number, and gives the axes.
    %
    %   See also gpemu.Model.

    % Octave finds no help in a class without a block.
    methods
    end
end
