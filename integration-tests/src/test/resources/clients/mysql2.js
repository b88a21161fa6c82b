// Prints what an application sees through mysql2. Arguments: host, port and user; PASSWORD is in the environment.
const mysql = require('mysql2/promise');

const [host, port, user] = process.argv.slice(2);
const account = { host, port, user, password: process.env.PASSWORD, database: 'scripted' };
const show = (value) => console.log(JSON.stringify(value));

async function main() {
  const pool = mysql.createPool({ ...account, connectionLimit: 4, multipleStatements: true, dateStrings: true });
  await pool.query(`CREATE TABLE parcel (id BIGINT PRIMARY KEY AUTO_INCREMENT, city VARCHAR(20), kilos DECIMAL(6, 2),
                    sent DATETIME(3), label JSON, seal BLOB)`);
  const parcels = Array.from({ length: 40 }, (_, n) => [
    n % 3 ? 'Zürich' : "L'Aquila", n / 4, '2024-02-29 12:00:00.120', JSON.stringify({ n }), Buffer.from([0, n, 255]),
  ]);
  const [inserted] = await pool.query('INSERT INTO parcel (city, kilos, sent, label, seal) VALUES ?', [parcels]);
  show([inserted.affectedRows, inserted.insertId]);

  const byId = await Promise.all([1, 2, 3, 4, 5, 6].map((id) => pool.execute('SELECT * FROM parcel WHERE id = ?', [id])));
  show(byId.map(([rows]) => rows));
  show((await pool.execute('SELECT id FROM parcel WHERE kilos > ? ORDER BY kilos DESC LIMIT ?', [2.5, '3']))[0]);
  show((await pool.query('SELECT city, AVG(kilos) FROM parcel GROUP BY city ORDER BY city; SHOW TABLES'))[0]);

  const connection = await pool.getConnection();
  await connection.beginTransaction();
  const [updated] = await connection.execute('UPDATE parcel SET city = ? WHERE id <= ?', ['Zürich', 9]);
  show([updated.affectedRows, updated.changedRows]);
  await connection.execute('INSERT INTO parcel (id) VALUES (?)', [4]).catch((error) => show([error.errno, error.code]));
  await connection.commit();

  const streamed = [];
  for await (const row of connection.connection.query('SELECT id, city FROM parcel ORDER BY id DESC').stream()) {
    streamed.push(row);
  }
  show(streamed);
  await connection.query('SET @kept = 1');
  await connection.changeUser(account);
  show((await connection.query('SELECT @kept, DATABASE()'))[0]);
  connection.release();

  await pool.query('DROP TABLE parcel');
  await pool.end();
  console.log('done');
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
