function build()
    %BUILD Compile the package, in MATLAB or in Octave.
    %   gpemu.build builds the gpemu library and then the MEX gateway, in the folder that holds
    %   +gpemu. Afterwards that folder needs nothing else, and can be moved. A session that
    %   has already used gpemu keeps the old library until it is restarted.
    %
    %   It takes a C compiler, and in a clone of the repository also Rust. To use a library that
    %   is already built, set the environment variable GPEMU_LIBRARY_DIR to its folder.
    %
    %   See also gpemu.fit.

    % Every name below is relative, so no shell that the host starts has anything to quote.
    earlier = cd(fileparts(fileparts(mfilename('fullpath'))));
    restore = onCleanup(@() cd(earlier));
    library = getenv('GPEMU_LIBRARY_DIR');
    if isempty(library) && isfile('../../scripts/build-library')
        disp('gpemu: building the library, which takes a few minutes the first time');
        library = buildLibrary();
    end

    % Windows has no run path, and looks for the library beside the gateway.
    [built, kept, origin] = deal('libgpemu.so', 'lib/libgpemu.so.1', '--no-as-needed -rpath $ORIGIN');
    if ispc()
        [built, kept] = deal('gpemu.dll');
    elseif ismac()
        [built, kept, origin] = deal('libgpemu.dylib', 'lib/libgpemu.dylib', '-rpath @loader_path');
    end
    [~, ~] = mkdir('lib');
    if ~isempty(library)
        place(fullfile(library, built), kept);
    elseif ~isfile(kept)
        error('gpemu:build', ['there is no library here, and no source for one: set ' ...
                              'GPEMU_LIBRARY_DIR to the folder that holds %s'], built);
    end
    if ispc()
        % The import library of either of Rust's toolchains, or that of the archive.
        imports = fullfile(library, {'gpemu.dll.lib', 'libgpemu.dll.a', '../lib/gpemu.lib'});
        cellfun(@(found) place(found, 'lib/gpemu.lib'), imports(isfile(imports)));
        [octave, matlab] = deal({'-Llib', '-lgpemu'});
    else
        write('lib/link-options', [origin '/lib ' kept]);
        octave = {'-Wl,@lib/link-options'};
        matlab = {'LDFLAGS=$LDFLAGS -Wl,@lib/link-options', 'CFLAGS=$CFLAGS -std=gnu11'};
    end

    sources = dir('src/*.c');
    sources = [{'-I../../include'}, strcat('src/', {sources.name})];
    if gpemu.internal.isOctave()
        [output, status] = mkoctfile('--mex', '-DGPEMU_OCTAVE', '-o', 'gpemu_mex', ...
                                     sources{:}, octave{:});
        assert(status == 0, 'gpemu:build', 'the gateway did not compile\n%s', output);
    else
        mex('-output', 'gpemu_mex', sources{:}, matlab{:});
    end
    rehash();
end

function folder = buildLibrary()
    % One plain command, since MATLAB hands it to the user's shell, which may be tcsh or fish.
    % MATLAB's own shared libraries would break the tools that the script runs.
    command = 'env -u LD_LIBRARY_PATH sh ../../scripts/build-library';
    if ispc()
        command = 'cargo build --release --lib --target-dir ../../target';
    elseif strcmp(computer('arch'), 'maci64')
        % This MATLAB is x86-64 even on Apple Silicon.
        command = strrep(command, ' sh ', ' CARGO_BUILD_TARGET=x86_64-apple-darwin sh ');
    end
    [status, output] = system(command);
    assert(status == 0, 'gpemu:build', 'this failed: %s\n%s', command, output);
    folder = regexp(strtrim(output), '[^\n]*$', 'match', 'once');
    if ispc()
        folder = '../../target/release';
    end
end

function place(source, target)
    file = fopen(source);
    assert(file >= 0, 'gpemu:build', 'cannot read %s', source);
    bytes = fread(file, Inf, '*uint8');
    fclose(file);
    write(target, bytes);
end

function write(path, bytes)
    % A new file takes the place of the old one, which a running process may have mapped.
    if isfile(path)
        delete(path);
    end
    file = fopen(path, 'w');
    assert(file >= 0, 'gpemu:build', 'cannot write %s in %s', path, pwd());
    written = fwrite(file, bytes);
    assert(fclose(file) == 0 && written == numel(bytes), 'gpemu:build', 'cannot write %s', path);
end
