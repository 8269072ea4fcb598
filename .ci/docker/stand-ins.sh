#!/usr/bin/env bash
# Builds the images of stand-ins/Dockerfile, and gives them the tags of the official images.

# Imports the base image, and lays out the build context. Mounts save copying the large folders into it.
import_base() {
  quietly docker import "${base_home:?}/base.tar" stand-in-base
  cp -R .ci/docker/stand-ins "${work:?}/context"
  mount --mkdir --bind --read-only "${flink_home:?}" "$work/context/flink"
  mount --mkdir --bind --read-only broker/target/lib "$work/context/kafka"
  mount --mkdir --bind --read-only "${maven_repository:?}" "$work/context/maven"
}

# build_stand_in STAGE TAG
build_stand_in() {
  quietly docker build --progress plain --target "$1" --tag "$2" "$work/context"
  echo "Built $2"
}
