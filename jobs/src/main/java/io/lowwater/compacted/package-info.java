/** Topics whose last message for each Kafka key mirrors a stored row: how they are written, and how they are compared with the rows. */
package io.lowwater.compacted;
