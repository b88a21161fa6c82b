"""Prints what an application sees through PyMySQL. Arguments: host, port and user; PASSWORD is in the environment."""

import datetime
import decimal
import os
import sys

import pymysql

host, port, user = sys.argv[1:]
connection = pymysql.connect(host=host, port=int(port), user=user, password=os.environ["PASSWORD"], database="scripted")

with connection.cursor() as cursor:
    cursor.execute("""CREATE TABLE parcel (id BIGINT PRIMARY KEY AUTO_INCREMENT, city VARCHAR(20),
                      kilos DECIMAL(6, 2), sent DATETIME(6), seal BLOB)""")
    sent = datetime.datetime(2024, 2, 29, 12, 0, 0, 120)
    parcels = [("Zürich" if n % 3 else "L'Aquila", decimal.Decimal(n) / 4, sent, bytes([0, n, 39])) for n in range(40)]
    print(cursor.executemany("INSERT INTO parcel (city, kilos, sent, seal) VALUES (%s, %s, %s, %s)", parcels))
    print(cursor.lastrowid, connection.get_autocommit())
    connection.commit()

    print(cursor.execute("DELETE FROM parcel WHERE id IN %s", [(1, 2, 3, 4)]))
    connection.rollback()
    try:
        cursor.execute("INSERT INTO parcel (id) VALUES (%s), (%s)", (100, 4))
    except pymysql.IntegrityError as error:
        print(error.args)

    for query in ("SELECT city, AVG(kilos) FROM parcel GROUP BY city ORDER BY city", "DESCRIBE parcel"):
        cursor.execute(query)
        print([column[:2] for column in cursor.description], cursor.fetchall())

with connection.cursor(pymysql.cursors.SSDictCursor) as cursor:
    cursor.execute("SELECT * FROM parcel ORDER BY kilos DESC")
    print(list(cursor))

connection.ping(reconnect=False)
connection.select_db("scripted")
connection.query("DROP TABLE parcel")
connection.close()
print("done")
