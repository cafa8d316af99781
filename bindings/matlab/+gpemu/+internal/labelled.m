function options = labelled(options, inputs, outputs)
    %LABELLED Lay out the options that may be labelled by the names of the INPUTS or OUTPUTS.
    forms = {'directions', @(given) filledOut(given, outputs, zeros(numel(outputs), 1))
             'output_bounds', @(given) filledOut(given, outputs, repmat([-Inf Inf], numel(outputs), 1))
             'input_constraints', @(given) constraintRows(given, inputs)
             'gradients', @(given) gradientColumns(given, cellstr(inputs))};
    for form = forms'
        [given, options] = gpemu.internal.take(options, strrep(form{1}, '_', ''), []);
        if isstruct(given) || (isa(given, 'table') && strcmp(form{1}, 'gradients'))
            given = form{2}(given);
        elseif isnumeric(given) && strcmp(form{1}, 'gradients')
            given = given(:, :);  % The pages of the outputs go side by side.
        end
        if ~isequal(size(given), [0 0])
            options = [options, {form{1}, given}]; %#ok<AGROW>
        end
    end
end

function values = filledOut(given, names, values)
    % A field takes the place of the row of VALUES that has its name. An empty one is left out.
    for field = fieldnames(given)'
        value = [given.(field{1})];
        if ~isnumeric(value) || ~any(numel(value) == [0, size(values, 2)])
            error('gpemu:option', '''%s'' must be numeric, of length %d', field{1}, size(values, 2));
        elseif ~isempty(value)
            values(gpemu.internal.locate(field, names), :) = value;
        end
    end
end

function matrix = constraintRows(given, inputs)
    free = [zeros(numel(inputs), 1); -Inf; Inf];
    each = arrayfun(@(row) {filledOut(row, [inputs, {'low', 'high'}], free)}, given);
    matrix = [each{:}]';
end

function matrix = gradientColumns(given, inputs)
    % An input with no column is unknown.
    [~, names] = gpemu.internal.splitColumns(given, 'input', {});
    slopes = gpemu.internal.encodeOutputs([], given, {}, inputs);
    used = ismember(names, inputs) | ~all(ismember(inputs, names));
    matrix = NaN(size(slopes, 1), numel(inputs));
    matrix(:, gpemu.internal.locate(names(used), inputs)) = slopes(:, used);
end
