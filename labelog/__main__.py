from labelog.client.cli import main

main()
