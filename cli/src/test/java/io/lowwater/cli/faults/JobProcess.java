package io.lowwater.cli.faults;

import io.lowwater.Job;
import java.nio.file.Files;
import java.nio.file.Path;

/** One job in a process of its own, for the suite to kill. It takes a job, a folder, a parallelism and a config. */
public final class JobProcess {
    private JobProcess() {}

    public static void main(String[] args) {
        try {
            Path folder = Path.of(args[1]);
            MiniClusterHost host = new MiniClusterHost(folder);
            host.launch(Job.valueOf(args[0]), folder, Integer.parseInt(args[2]), Path.of(args[3]))
                    .run();
            Files.createFile(folder.resolve("running"));
            host.awaitEnd(folder);
        } catch (Exception e) {
            e.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }
}
