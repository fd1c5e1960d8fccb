from hotspider.cli.main import main

main()
