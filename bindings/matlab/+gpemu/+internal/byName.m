function options = byName(options, option, names)
    %BYNAME Give an option as the NAMES that the library takes, where users may also give numbers.
    [chosen, options] = gpemu.internal.take(options, option, []);
    if ~isempty(chosen)
        options = [options, {option, names(gpemu.internal.locate(chosen, names))}];
    end
end
