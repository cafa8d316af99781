function [columns, names, places, options] = matchColumns(x, inputs, options)
    %MATCHCOLUMNS Split points into columns, and find the place of each of a model's INPUTS.
    %   PLACES is by name if all are there, else by position if the count is right, else empty.
    count = numel(inputs.names);
    if ischar(x) && count == 1
        x = cellstr(x);
    end
    if ~gpemu.internal.isNamed(x) && isvector(x) && ...
       isempty(gpemu.internal.take(options, 'inputnames', {}))
        if count == 1
            x = x(:);
        elseif numel(x) == count
            x = reshape(x, 1, []);
        end
    end
    [columns, names, ~, options] = gpemu.internal.splitColumns(x, 'input', options);
    if isstruct(x)
        columns = filled(columns, ismember(names, inputs.names));
    end
    [found, places] = ismember(inputs.names, names);
    if ~all(found)
        places = 1:count * (numel(columns) == count);
    end
end

function columns = filled(columns, used)
    % A single value fills its column.
    texts = cellfun('isclass', columns, 'char');
    columns(texts & used) = cellfun(@cellstr, columns(texts & used), 'UniformOutput', false);
    counts = cellfun(@numel, columns) .* used;
    for k = find(counts == 1 & max(counts) > 1)
        columns{k} = repmat(columns{k}, max(counts), 1);
    end
end
