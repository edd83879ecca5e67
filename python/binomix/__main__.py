from binomix.command import main

raise SystemExit(main())
