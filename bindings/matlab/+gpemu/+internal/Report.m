classdef Report
    %REPORT A report of the library. It is read like a struct, whatever entries it has.
    properties (Hidden, SetAccess = private)
        entries
    end

    methods

        function varargout = plot(report, varargin)
            %PLOT Draw the report, as the help of its class says.
            %   AX = plot(..., 'Output', NAME) picks an output by name or number, and gives the axes.
            [part, varargin] = gpemu.internal.leading(varargin, []);
            options = gpemu.internal.byName(varargin, 'output', report.entries.output_names);
            if ~isempty(part)
                options = [options, plotOptions(report, report.entries, part)];
            end
            % That entry may be a table, and no plot needs it.
            plain = rmfield(report.entries, intersect(fieldnames(report.entries), 'input_sample'));
            ax = gpemu.internal.draw(gpemu_mex('plot', plain, options{:}));
            varargout = repmat({ax}, 1, nargout);
        end

        function entries = toStruct(report)
            %TOSTRUCT The entries as a plain struct.
            entries = report.entries;
        end

        function names = fieldnames(report)
            %FIELDNAMES The names of the entries.
            names = fieldnames(report.entries);
        end

        function answer = isfield(report, name)
            %ISFIELD Whether there is an entry of this name.
            answer = isfield(report.entries, name);
        end

    end

    methods (Hidden)

        % Not a constructor, since in Octave each subclass would need one to pass its argument on.
        function report = withEntries(report, entries)
            report.entries = gpemu.internal.warn(entries);
        end

        % What the argument before the options of plot stands for.
        function options = plotOptions(~, ~, name)
            options = {'plot', name};
        end

        function disp(report)
            fprintf('%s', report.entries.table{:});
        end

        function varargout = subsref(report, index)
            [varargout{1:nargout}] = subsref(report.entries, index);
        end

        function count = numArgumentsFromSubscript(report, index, context)
            count = numArgumentsFromSubscript(report.entries, index, context);
        end

    end
end
