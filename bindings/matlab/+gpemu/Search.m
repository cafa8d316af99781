classdef Search < gpemu.internal.Report
    %SEARCH Where a search for an optimum stands, from suggest, which then takes these options:
    %     'Directions'        for the goal 'pareto', -1 (low), 1 (high) or 0 for each output
    %     'OutputBounds'      a row [low high] for each output, with Inf where there is no bound
    %     'InputConstraints'  rows of a coefficient for each input, then low and high
    %   Each may instead be a struct that names just some, as in struct('stress', [-Inf 200]) or
    %   struct('tip', 1, 'root', -1, 'high', 0). A struct array gives several constraints.
    %   best_rows is the best feasible run, or the Pareto front, and expected_gain what one more run
    %   would add. plot(S) draws the front if there is one, and plot(S, 'progress') the best by run.
    %   It prints as a table of the suggested runs, and any advice.

    % Octave finds no help in a class without a block.
    methods
    end
end
