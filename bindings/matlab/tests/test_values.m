function tests = test_values()
    %TEST_VALUES A model is a value: it is copied, freed, saved and loaded.
    tests = localfunctions();
end

function a_model_is_freed_with_its_last_copy()
    before = gpemu_mex('live');
    [x, y, m] = smooth_runs(10);
    copies = {m, struct('model', m)};
    clear('m');
    same(gpemu_mex('live'), before + 1);
    near(predict(copies{2}.model, x), y, 0.01);
    fails(@() predict(copies{1}, 1:5), 'input', 'columns');
    for step = 1:3
        copies = {update(copies{1}, [step step] / 4, 1, 'Refit', false)};
    end
    same(gpemu_mex('live'), before + 1);
    clear('copies');
    same(gpemu_mex('live'), before);
end

function the_file_is_the_librarys_bytes()
    [data, ~, m] = mixed_runs();
    file = [tempname() ' %s.json'];
    tidy = onCleanup(@() delete(file));
    save(m, file);
    stream = fopen(file);
    bytes = fread(stream, [1 Inf], '*uint8');
    fclose(stream);
    same(toBytes(m), bytes);
    [mu, sd] = predict(m, data);
    for loaded = {gpemu.loadModel(file), gpemu.loadModel(bytes), gpemu.Model.loadobj(saveobj(m))}
        [mu2, sd2] = predict(loaded{1}, data);
        same([mu2, sd2], [mu, sd]);
    end
    fails(@() gpemu.loadModel(bytes(1:end - 20)), 'format', 'cut short');
    edit = @(old, new) uint8(strrep(char(bytes), old, new));
    fails(@() gpemu.loadModel(edit('"zinc"', '"lead"')), 'format', 'edited');
    fails(@() gpemu.loadModel(edit('"version":', '"version":99')), 'format', 'newer');
    fails(@() gpemu.loadModel([file '.absent']), 'io', file);
    fails(@() save(m, fullfile(tempname(), 'm.json')), 'io', 'm.json');
end

function models_that_rust_saved_predict_the_same()
    files = dir(in_checkout('tests', 'data', 'models', '*.json'));
    assert(numel(files) >= 6);
    for file = files'
        path = fullfile(file.folder, file.name);
        m = gpemu.loadModel(path);
        d = describe(m);
        expected = dlmread([path(1:end - 4) 'csv'], ',', 1, 0);
        count = numel(d.input_names);
        points = num2cell(expected(:, 1:count));
        if ~isempty(d.levels)
            alloys = {'brass'; 'steel'; 'zinc'};
            points(:, 3) = alloys(expected(:, 3) + 1);
        end
        [mu, sd] = predict(m, points);
        near([mu, sd], expected(:, count + 1:end), 1e-7);
    end
end
