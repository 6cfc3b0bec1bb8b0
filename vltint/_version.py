"""The release. A workspace's results are stamped with it, so raising it makes each workspace upgrade once."""

VERSION = "0.3.0"
