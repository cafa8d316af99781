function [codes, levels] = levelCodes(values, known)
    %LEVELCODES Codes from 0 and their names, for text, categoricals or numbers. NaN is missing.
    %   A number is never a code: it is the KNOWN level that reads as that number, or a new one.
    if isa(values, 'categorical')
        levels = categories(values);
        codes = double(values(:)) - 1;
        return
    end
    if gpemu.internal.isText(values)
        [texts, ~, index] = unique(cellstr(values));
    else
        [numbers, ~, index] = unique(full(values(:)));
        format = '%.15g';
        if isa(numbers, 'single')
            format = '%.7g';
        end
        texts = arrayfun(@(number) sprintf(format, number), numbers, 'UniformOutput', false);
        isLong = abs(numbers) >= 1e15;  % identifiers, of which every digit counts
        texts(isLong) = arrayfun(@(number) sprintf('%d', number), numbers(isLong), ...
                                 'UniformOutput', false);
        [isKnown, place] = ismember(str2double(texts), str2double(known));
        texts(isKnown & ~isLong) = known(place(isKnown & ~isLong));
        texts(isnan(numbers)) = {''};
    end
    levels = unique(texts(~cellfun('isempty', texts)), 'stable');
    [~, codes] = ismember(texts, levels);
    codes(codes == 0) = NaN;
    codes = reshape(codes(index), [], 1) - 1;
end
