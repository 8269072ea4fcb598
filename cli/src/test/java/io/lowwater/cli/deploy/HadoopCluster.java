package io.lowwater.cli.deploy;

import io.lowwater.cli.connectors.Tools;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** HDFS and YARN, each of one node on loopback, and on request a ZooKeeper. */
final class HadoopCluster {
    /** The environment in which {@code hadoop} and {@code yarn} reach this cluster. */
    final Map<String, String> variables;

    private final Lifetime lifetime;
    private final Path folder;
    private final Path hadoop = Tools.install("hadoop");
    private final int nameNode = Ports.any();
    private final int resourceManager = Ports.any();

    HadoopCluster(Lifetime lifetime, Path folder) throws Exception {
        this.lifetime = lifetime;
        this.folder = folder;
        Path conf = Files.createDirectories(folder.resolve("hadoop"));
        Files.write(
                conf.resolve("log4j.properties"),
                List.of(
                        "log4j.rootLogger=ERROR,err",
                        "log4j.appender.err=org.apache.log4j.ConsoleAppender",
                        "log4j.appender.err.target=System.err",
                        "log4j.appender.err.layout=org.apache.log4j.SimpleLayout"));
        configureHdfs(conf);
        configureYarn(conf);
        variables = Map.of(
                "HADOOP_CONF_DIR", conf.toString(),
                "JAVA_HOME", System.getProperty("java.home"),
                "PATH", hadoop + "/bin:" + System.getenv("PATH"));
        Cli.exec(variables, hadoop + "/bin/hadoop", "namenode", "-format", "-nonInteractive")
                .ok();
        start(nameNode, "namenode");
        start(nameNode, "datanode");
        start(resourceManager, "resourcemanager");
        start(resourceManager, "nodemanager");
        Path probe = Files.writeString(folder.resolve("probe"), "needs a DataNode");
        Pipeline.eventually()
                .until(() -> fs("-put", "-f", probe.toString(), "/probe").status() == 0);
    }

    /** Starts ZooKeeper, and returns its address. */
    String startZooKeeper() throws Exception {
        int port = Ports.any();
        Path config = Files.writeString(
                folder.resolve("zoo.cfg"),
                "clientPortAddress=127.0.0.1\nclientPort=%d\ntickTime=500\ndataDir=%s/zookeeper\n"
                        .formatted(port, folder));
        start(port, "zookeeper", config.toString());
        return "127.0.0.1:" + port;
    }

    Cli fs(String... arguments) {
        return Cli.exec(
                variables,
                Stream.concat(Stream.of(hadoop + "/bin/hadoop", "fs"), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    private void start(int readyPort, String... daemon) throws Exception {
        List<String> command = Stream.concat(Stream.of(hadoop + "/bin/hadoop"), Stream.of(daemon))
                .toList();
        ChildProcess process = new ChildProcess(daemon[0], folder, "KILL", command, variables);
        // The containers are the NodeManager's descendants, and go with it.
        lifetime.own(() -> (AutoCloseable) process::kill);
        process.awaitReady(() -> Ports.isListening(readyPort));
    }

    private void configureHdfs(Path conf) throws IOException {
        write(
                conf.resolve("core-site.xml"),
                Map.of("fs.defaultFS", "hdfs://127.0.0.1:" + nameNode, "hadoop.tmp.dir", folder + "/tmp"));
        Map<String, String> hdfs = new HashMap<>(Map.of(
                "dfs.replication", "1",
                "dfs.namenode.resource.du.reserved", "0",
                "dfs.datanode.hostname", "127.0.0.1"));
        for (String address :
                List.of("namenode.http-address", "datanode.address", "datanode.http.address", "datanode.ipc.address")) {
            hdfs.put("dfs." + address, "127.0.0.1:" + Ports.any());
        }
        write(conf.resolve("hdfs-site.xml"), hdfs);
        // The daemons need the folders of their web pages on the class path, and Maven's jars lack them.
        for (String pages : List.of("hdfs", "datanode", "static")) {
            Files.createDirectories(conf.resolve("webapps").resolve(pages));
        }
    }

    private void configureYarn(Path conf) throws IOException {
        Map<String, String> yarn = new HashMap<>(Map.of(
                "yarn.resourcemanager.address", "127.0.0.1:" + resourceManager,
                "yarn.application.classpath", conf + "," + hadoop + "/lib/*",
                "yarn.nodemanager.resource.memory-mb", "16384",
                "yarn.nodemanager.resource.cpu-vcores", "16",
                "yarn.nodemanager.vmem-check-enabled", "false",
                "yarn.nodemanager.disk-health-checker.enable", "false",
                "yarn.nodemanager.log-dirs", folder + "/containers",
                "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "500"));
        for (String daemon : List.of("resourcemanager", "nodemanager")) {
            yarn.put("yarn." + daemon + ".hostname", "127.0.0.1");
            yarn.put("yarn." + daemon + ".bind-host", "127.0.0.1");
        }
        for (String service : List.of(
                "resourcemanager.scheduler",
                "resourcemanager.resource-tracker",
                "resourcemanager.admin",
                "resourcemanager.webapp",
                "nodemanager",
                "nodemanager.localizer",
                "nodemanager.webapp")) {
            yarn.put("yarn." + service + ".address", "127.0.0.1:" + Ports.any());
        }
        write(conf.resolve("yarn-site.xml"), yarn);
        write(
                conf.resolve("capacity-scheduler.xml"),
                Map.of(
                        "yarn.scheduler.capacity.root.queues", "default",
                        "yarn.scheduler.capacity.root.default.capacity", "100",
                        "yarn.scheduler.capacity.maximum-am-resource-percent", "0.9"));
    }

    private static void write(Path file, Map<String, String> properties) throws IOException {
        Files.writeString(
                file,
                properties.entrySet().stream()
                        .map(one -> "<property><name>" + one.getKey() + "</name><value>" + one.getValue()
                                + "</value></property>")
                        .collect(Collectors.joining("\n", "<configuration>\n", "\n</configuration>\n")));
    }
}
