from labelog.client.cli.main import main

main()
