package io.shardgate.vschema.vindex;

import java.util.List;

public interface VindexFunction {
  List<Object> inputs();
  int cost(int columnsGiven);
}
