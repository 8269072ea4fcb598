package io.lowwater.dwd.source;

import io.lowwater.config.TableName;
import java.util.List;

/** A foreign key, with its columns and the parent's in the same order. One that cascades deletes or changes the child's rows with the parent's. */
public record ForeignKey(List<String> columns, TableName parent, List<String> parentColumns, boolean cascades) {}
