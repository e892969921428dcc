import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/**
 * Runs Flink SQL. Arguments: PARALLELISM CHECKPOINT_FOLDER.
 * Each line of input is one job: statements between tabs, of which the last is its INSERT.
 */
public class Statements {
  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in));
    int status = 0;
    try {
      for (String line; (line = lines.readLine()) != null; ) {
        var tables = tables(args[0], Path.of(args[1]));
        TableResult job = null;
        for (var statement : line.split("\t")) job = tables.executeSql(statement);
        System.out.println("started");
        job.await();
        System.out.println("finished");
      }
    } catch (Exception error) {
      error.printStackTrace();
      status = 1;
    }
    // Flink's threads would keep the JVM alive.
    System.exit(status);
  }

  static TableEnvironment tables(String parallelism, Path checkpoints) {
    var config = new Configuration();
    config.setString("parallelism.default", parallelism);
    config.setString("pipeline.object-reuse", "true");
    config.setString("table.local-time-zone", "UTC");
    config.setString("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    config.setString("execution.checkpointing.interval", "5s");
    config.setString("execution.checkpointing.dir", checkpoints.toUri().toString());
    config.setString("restart-strategy.type", "none");
    for (var key : new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"})
      config.setString(key, "127.0.0.1");
    return TableEnvironment.create(EnvironmentSettings.newInstance().withConfiguration(config).build());
  }
}
