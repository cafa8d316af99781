classdef Propagation < gpemu.internal.Report
    %PROPAGATION The distribution of the outputs, from propagate.
    %   Its fields have a column for each output:
    %     output_mean, output_sd   the moments
    %     quantiles                a row for each of the probabilities
    %     below, above             the probabilities on each side of the threshold
    %     histogram                the probability of each bin between the histogram_edges
    %   Each has an interval, as in above_lower and above_upper. settled is 1 if the probability
    %   needs no more runs. It prints as a table, and toStruct(P) gives a plain struct.
    %
    %   plot(P) draws the histogram and the distribution function, and plot(P, 'tail') the tail.
    %   AX = plot(..., 'Output', NAME) picks an output by name or number, and gives the axes.
    %
    %   See also gpemu.Model.

    % Octave finds no help in a class without a block.
    methods
    end
end
