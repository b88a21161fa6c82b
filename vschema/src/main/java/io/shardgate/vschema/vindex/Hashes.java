package io.shardgate.vschema.vindex;

import com.dynatrace.hash4j.hashing.Hashing;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** The hash functions that vindexes are made of. They spread rows, and protect nothing. */
public final class Hashes {
  public static long des(long number) { throw new UnsupportedOperationException(); }
  public static long inverseDes(long number) { throw new UnsupportedOperationException(); }
  public static byte[] md5(byte[] number) { throw new UnsupportedOperationException(); }
}
