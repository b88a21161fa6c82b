package io.shardgate.vschema.vindex;

public final class LooseKey {
  public static byte[] of(byte[] utf8) {
    throw new UnsupportedOperationException();
  }
}
