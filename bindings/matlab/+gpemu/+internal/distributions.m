function options = distributions(options, inputs)
    %DISTRIBUTIONS Put the option Distributions in the form that the gateway takes.
    [given, options] = gpemu.internal.take(options, {'distributions', 'distribution'}, {});
    count = numel(inputs.names);
    if isnumeric(given) && ~isempty(given)
        if ~isequal(size(given), [count 2])
            error('gpemu:option', 'bounds must have a row [low high] for each of the %d inputs', ...
                  count);
        end
        given = [num2cell(1:count)', repmat({'uniform'}, count, 1), num2cell(given, 2)];
    elseif isstruct(given) && isscalar(given)
        fields = cellfun(@fieldRow, fieldnames(given), struct2cell(given), 'UniformOutput', false);
        given = vertcat(fields{:});
    end
    given = gpemu.internal.optionRows(given, 'Distributions', 3, '{input, kind, parameters}');
    for row = given'
        [input, kind, values] = row{:};
        k = gpemu.internal.locate({input}, inputs.names);
        weights = [];
        if strcmp(kind, 'weighted') && iscell(values) && numel(values) == 2
            [values, weights] = values{:};
            if ~isnumeric(weights)
                error('gpemu:option', 'a weighted distribution takes {values, weights}');
            end
        end
        values = gpemu.internal.modelCodes(values, inputs, k);
        if strcmp(kind, 'weighted') && numel(weights) ~= numel(values)
            error('gpemu:option', 'a weighted distribution takes {values, weights} of one length');
        end
        options = [options, {'-distribution', {k, kind, [values; double(weights(:))]}}]; %#ok<AGROW>
    end
end

function row = fieldRow(name, value)
    if isnumeric(value) && numel(value) == 2
        row = {name, 'uniform', value};
    elseif isnumeric(value) && isscalar(value)
        row = {name, 'fixed', value};
    elseif gpemu.internal.isLevels(value)
        row = {name, 'sample', value};
    elseif iscell(value) && numel(value) == 2
        row = {name, value{1}, value{2}};
    else
        error('gpemu:input', ['input ''%s'' must be [low high], one value, {kind, parameters} ' ...
                              'or the names of its levels'], name);
    end
end
