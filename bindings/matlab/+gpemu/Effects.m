classdef Effects < gpemu.internal.Report
    %EFFECTS The mean output along each input, from effects.
    %   The curves come one after another, with a row for each of their points:
    %     input                                the number of the row's input
    %     x, level                             its value; for a category, the level's code and name
    %     effect, effect_lower, effect_upper   the mean output and its band, a column for each output
    %   The option 'Pair' adds pair, surface_x, surface_y and surface, in which surface_x varies
    %   fastest. toStruct(E) gives a plain struct.
    %
    %   plot(E) draws the surface if there is one, or else up to 12 curves with their bands.
    %   plot(E, INPUTS) draws the curves of some inputs, given by name or number.
    %   AX = plot(..., 'Output', NAME) picks an output by name or number, and gives the axes.
    %
    %   See also gpemu.Model, gpemu.Sensitivity.

    methods (Hidden)

        function options = plotOptions(~, r, inputs)
            options = gpemu.internal.byName({'along', inputs}, 'along', r.input_names);
        end

    end
end
