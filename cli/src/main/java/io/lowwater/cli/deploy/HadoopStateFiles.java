package io.lowwater.cli.deploy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Saved state on HDFS, S3 or another file system of Hadoop's, through {@code hadoop fs} and so with the user's login. */
final class HadoopStateFiles implements StateFiles {
    @Override
    public Map<String, Long> find(String folder, String name) {
        Program search = fs("-find", folder, "-name", name);
        if (isAbsent(search, folder)) {
            return Map.of();
        }
        String failure = "cannot read the saved state in " + folder;
        List<String> files = search.orFail(failure)
                .lines()
                .filter(line -> line.endsWith("/" + name))
                .toList();
        if (files.isEmpty()) {
            return Map.of();
        }
        List<String> times = fs(Stream.concat(Stream.of("-stat", "%Y"), files.stream())
                        .toArray(String[]::new))
                .orFail(failure)
                .lines()
                .filter(line -> line.matches("\\d+"))
                .toList();
        Map<String, Long> found = new HashMap<>();
        for (int i = 0; i < files.size(); i++) {
            found.put(files.get(i), Long.parseLong(times.get(i)));
        }
        return found;
    }

    @Override
    public boolean exists(String file) {
        Program stat = fs("-stat", file);
        if (isAbsent(stat, file)) {
            return false;
        }
        stat.orFail("cannot look for " + file);
        return true;
    }

    @Override
    public void create(String file) {
        fs("-mkdir", "-p", file.substring(0, file.lastIndexOf('/'))).orFail("cannot create " + file);
        fs("-touchz", file).orFail("cannot create " + file);
    }

    @Override
    public void delete(String file) {
        fs("-rm", "-f", "-skipTrash", file).orFail("cannot delete " + file);
    }

    /** Hadoop exits with 1 for every kind of failure, so only its message tells a missing file from a missing server. */
    private static boolean isAbsent(Program command, String path) {
        return command.status() != 0 && command.err().contains("`" + path + "': No such file or directory");
    }

    private static Program fs(String... arguments) {
        return Program.run(
                Stream.concat(Stream.of("hadoop", "fs"), Stream.of(arguments)).toList(), Map.of());
    }
}
