classdef Sensitivity < gpemu.internal.Report
    %SENSITIVITY The shares of a model's variance, from sensitivity.
    %   Its fields have a column for each output:
    %     main, total, shapley                  a row for each of input_names
    %     main_lower, main_upper, total_lower, total_upper   their intervals
    %     second_order                          a row for each of pair_names
    %     group_main, group_total               a row for each of group_names
    %     output_mean, output_variance, unresolved, error    one row
    %   With several outputs, overall_main and overall_total are over all of them together.
    %   Some are there only on request: fieldnames(S) lists them. It prints as a ranked table.
    %   toStruct(S) gives a plain struct.
    %
    %   plot(S) draws bars for the inputs, ranked by total index, with any intervals. 'Top' is the
    %   most that are drawn, 20 by default.
    %   plot(S, 'groups') does the same for the groups.
    %   plot(S, 'interactions') draws the second-order indices as a matrix.
    %   plot(S, 'index_curves') draws the indices along the outputs, as plot(S) does for a curve.
    %   AX = plot(..., 'Output', NAME) picks an output by name or number, and gives the axes.
    %
    %   See also gpemu.Model, gpemu.Effects.

    % Octave finds no help in a class without a block.
    methods
    end
end
