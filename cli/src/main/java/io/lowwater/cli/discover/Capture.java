package io.lowwater.cli.discover;

import java.util.List;

/**
 * What it takes to capture the changes of one source database.
 *
 * @param properties the connector's lines that depend on the kind of database, with their comments
 * @param needs one sentence for each thing that the source lacks, with its cure
 */
record Capture(String connectorClass, String properties, List<String> needs) {}
